domain: shop.example.com
zones: [a, b, c]
