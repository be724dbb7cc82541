{{- define "job" -}}
spec:
  template:
    metadata:
      labels: {app: {{ index . 0 }}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "example.invalid/app:{{ index . 1 }}"}]
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: script
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{ include "job" (list "migrate" .Values.tag) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  annotations:
    helm.sh/hook: post-install
{{ include "job" (list "seed" .Values.tag) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: notify
  annotations:
    helm.sh/hook: post-upgrade
{{ include "job" (list "notify" "1") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: check
  annotations:
    helm.sh/hook: test
{{ include "job" (list "check" "1") }}
