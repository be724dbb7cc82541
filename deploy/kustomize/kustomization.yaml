# Adds applyd to each Deployment that has the label applyd.io/sidecar: "true", and connects the
# Deployment's first container to it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - socket.yaml

patches:
  - path: sidecar.yaml
    target:
      kind: Deployment
      labelSelector: applyd.io/sidecar=true

# A patch would have to know the container's name, or that it already has variables and mounts.
replacements:
  - source: {kind: ConfigMap, name: applyd-socket, fieldPath: data.endpoint}
    targets:
      - select: {kind: Deployment, labelSelector: applyd.io/sidecar=true}
        fieldPaths: ["spec.template.spec.containers.0.env.[name=APPLYD_ENDPOINT].value"]
        options: {create: true}
  - source: {kind: ConfigMap, name: applyd-socket, fieldPath: data.folder}
    targets:
      - select: {kind: Deployment, labelSelector: applyd.io/sidecar=true}
        fieldPaths: ["spec.template.spec.containers.0.volumeMounts.[name=applyd-socket].mountPath"]
        options: {create: true}
