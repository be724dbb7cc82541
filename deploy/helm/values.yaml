# Required: the image that you built from deploy/Dockerfile.
image: ""

# More variables for applyd, such as APPLYD_LOG_FORMAT or OTEL_EXPORTER_OTLP_ENDPOINT, as in a container.
env: []

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 512Mi}
