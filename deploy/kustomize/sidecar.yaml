apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      securityContext:
        # The socket's group, so that the operator can connect as any user.
        supplementalGroups: [65532]
      initContainers:
        - name: applyd
          image: applyd
          # A native sidecar: it starts before the operator, and stops after it.
          restartPolicy: Always
          env:
            - name: APPLYD_ENDPOINT
              value: unix:///run/applyd/applyd.sock
          startupProbe:
            exec:
              command: [/applyd, health]
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 30
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - name: applyd-socket
              mountPath: /run/applyd
      volumes:
        - name: applyd-socket
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
