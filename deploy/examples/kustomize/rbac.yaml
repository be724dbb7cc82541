# applyd acts as the pod's service account, and needs no right beyond the objects that it is given.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-operator
rules:
  # What the operator applies. Applying takes get, create and patch; prune adds list and delete; a wait
  # adds watch. Prune keeps its inventory in a ConfigMap. On OpenShift, giving an existing object an
  # owner takes delete too.
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, create, patch, list, delete, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, create, patch, list, delete, watch]
  # The operator's own resource: it watches it, and applies its status.
  - apiGroups: [example.com]
    resources: [shops]
    verbs: [get, list, watch]
  - apiGroups: [example.com]
    resources: [shops/status]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-operator
subjects:
  - kind: ServiceAccount
    name: shop-operator
