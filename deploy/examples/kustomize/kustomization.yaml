# An operator that manages web shops in one namespace, with applyd beside it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shops

resources:
  - namespace.yaml
  - rbac.yaml
  - operator.yaml

components:
  - ../../kustomize

# Put your own images here.
images:
  - {name: applyd, newName: registry.example.com/applyd, newTag: 0.1.0}
  - {name: shop-operator, newName: registry.example.com/shop-operator, newTag: 1.0.0}
