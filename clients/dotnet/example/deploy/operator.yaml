apiVersion: v1
kind: ServiceAccount
metadata: {name: site-operator, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: site-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: site-operator}
subjects: [{kind: ServiceAccount, name: site-operator, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: site-operator
  namespace: default
  labels: {applyd.io/sidecar: "true"}
spec:
  strategy: {type: Recreate} # It has no leader election, so two must not overlap.
  selector:
    matchLabels: {app: site-operator}
  template:
    metadata:
      labels: {app: site-operator}
    spec:
      serviceAccountName: site-operator
      containers: [{name: operator, image: registry.example.com/site-operator:1}]
