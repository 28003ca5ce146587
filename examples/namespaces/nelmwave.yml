Chart: { name: ../charts/app }
Namespace:
  labels: { team: shop }

releases:
  # The labels are in place before the first pod is made.
  api@shop@specwave-demo:
    namespace:
      labels: { pod-security.kubernetes.io/warn: restricted }
      annotations: { contact: shop@example.com }

  # `down` removes this namespace, and all in it.
  api@review-17@specwave-demo:
    namespace: { delete: true }

  # This one must exist already.
  reports@default@specwave-demo:
    namespace: { create: false }
