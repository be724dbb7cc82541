apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: main, image: "example.invalid/app:{{ .Values.tag }}"}]
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: example.com/v1
kind: Shelf
metadata:
  name: front
spec:
  rows: 3
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  annotations:
    helm.sh/resource-policy: keep
spec:
  storageClassName: {{ .Release.Namespace }}
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
{{- if .Values.banner }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
data:
  text: sale
{{- end }}
