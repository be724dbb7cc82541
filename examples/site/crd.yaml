# The custom resource of the example operator, which is the same in Python, Java and .NET.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Site, plural: sites}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Version, type: string, jsonPath: .spec.version}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: URL, type: string, jsonPath: .status.url}
      schema:
        openAPIV3Schema:
          description: A web application with its PostgreSQL database.
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                # It is the start of the names of Services and Pods.
                name: {type: string, maxLength: 40, pattern: "^[a-z]([-a-z0-9]*[a-z0-9])?$"}
            spec:
              type: object
              required: [image, version]
              properties:
                image:
                  description: The application's image, without a tag. It serves HTTP on port 8080, and migrates with the argument `migrate`.
                  type: string
                version:
                  description: The image's tag. Each version migrates the database before it serves.
                  type: string
                replicas: {type: integer, format: int32, minimum: 0, default: 2}
                settings:
                  description: The application's environment. A change restarts it.
                  type: object
                  additionalProperties: {type: string}
                storage:
                  description: The size of the database's volume. It can grow.
                  type: string
                  default: 1Gi
                host:
                  description: If it is set, an Ingress serves the application under this name.
                  type: string
            status:
              type: object
              properties:
                url: {type: string}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
