# The values that the component copies into the operator's container. It is not part of the output.
apiVersion: v1
kind: ConfigMap
metadata:
  name: applyd-socket
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  endpoint: unix:///run/applyd/applyd.sock
  folder: /run/applyd
