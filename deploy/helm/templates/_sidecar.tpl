{{/* Each template is one list item, and takes the root context of the chart that depends on this one. */}}

{{/* For the pod's initContainers. A native sidecar starts before the operator, and stops after it. */}}
{{- define "applyd.container" -}}
- name: applyd
  image: {{ required "set applyd.image to the image built from applyd's Dockerfile" .Values.applyd.image | quote }}
  restartPolicy: Always
  env:
    {{- include "applyd.env" . | nindent 4 }}
    {{- with .Values.applyd.env }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  startupProbe:
    exec:
      command: [/applyd, health]
    periodSeconds: 1
    timeoutSeconds: 5
    failureThreshold: 30
  resources:
    {{- toYaml .Values.applyd.resources | nindent 4 }}
  securityContext:
    runAsNonRoot: true
    runAsGroup: 65532
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  volumeMounts:
    {{- include "applyd.volumeMount" . | nindent 4 }}
{{- end }}

{{/* For the pod's volumes. */}}
{{- define "applyd.volume" -}}
- name: applyd-socket
  emptyDir: {medium: Memory, sizeLimit: 1Mi}
{{- end }}

{{/* For the pod's supplementalGroups: the socket's group, so that the operator can connect as any user. */}}
{{- define "applyd.supplementalGroup" -}}
- 65532
{{- end }}

{{/* For the env of the operator's container. */}}
{{- define "applyd.env" -}}
- name: APPLYD_ENDPOINT
  value: unix:///run/applyd/applyd.sock
{{- end }}

{{/* For the volumeMounts of the operator's container. */}}
{{- define "applyd.volumeMount" -}}
- name: applyd-socket
  mountPath: /run/applyd
{{- end }}
