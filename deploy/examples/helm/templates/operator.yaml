apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      serviceAccountName: {{ .Release.Name }}
      securityContext:
        supplementalGroups:
          {{- include "applyd.supplementalGroup" . | nindent 10 }}
      initContainers:
        {{- include "applyd.container" . | nindent 8 }}
      containers:
        - name: operator
          image: {{ .Values.image | quote }}
          env:
            {{- include "applyd.env" . | nindent 12 }}
          volumeMounts:
            {{- include "applyd.volumeMount" . | nindent 12 }}
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        {{- include "applyd.volume" . | nindent 8 }}
