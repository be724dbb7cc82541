# What each example operator makes of shop.yaml. Their tests compare with this file, but for the password.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data: {THEME: dark}
---
# The password is kept from the first reconcile. It is retained, since the database's claim outlives the Site too.
apiVersion: v1
kind: Secret
metadata: {name: shop-db}
stringData: {password: generated}
---
apiVersion: v1
kind: Service
metadata: {name: shop-db}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: db}
  ports: [{name: postgres, port: 5432}]
---
# Its claim grows with spec.storage.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shop-db}
spec:
  replicas: 1
  serviceName: shop-db
  selector:
    matchLabels: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: db}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: db}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999}
      containers:
        - name: postgres
          image: postgres:17
          env:
            - {name: PGDATA, value: /data/postgres}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: shop-db, key: password}}}
          readinessProbe: {exec: {command: [pg_isready, --host=127.0.0.1]}}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
# It runs once for each version, after the database is ready.
apiVersion: batch/v1
kind: Job
metadata: {name: shop-migrate}
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true}
      containers:
        - name: migrate
          image: registry.example.com/shop:1.0
          args: [migrate]
          env:
            - {name: PGHOST, value: shop-db}
            - {name: PGUSER, value: postgres}
            - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: shop-db, key: password}}}
---
# It follows the migration, and restarts when the settings change.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: web}
    spec:
      securityContext: {runAsNonRoot: true}
      containers:
        - name: web
          image: registry.example.com/shop:1.0
          env:
            - {name: PGHOST, value: shop-db}
            - {name: PGUSER, value: postgres}
            - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: shop-db, key: password}}}
          envFrom: [{configMapRef: {name: shop}}]
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /, port: http}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
# Only with spec.host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: shop, port: {name: http}}}}
