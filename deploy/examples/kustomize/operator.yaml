apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-operator
  labels:
    applyd.io/sidecar: "true"
spec:
  selector:
    matchLabels: {app: shop-operator}
  template:
    metadata:
      labels: {app: shop-operator}
    spec:
      serviceAccountName: shop-operator
      containers:
        - name: operator
          image: shop-operator
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
