apiVersion: v1
kind: Namespace
metadata:
  name: shops
  labels:
    pod-security.kubernetes.io/enforce: restricted
