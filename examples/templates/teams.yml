payments: [ledger, refunds]
search: [indexer]
