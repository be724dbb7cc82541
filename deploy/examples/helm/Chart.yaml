apiVersion: v2
name: shop-operator
description: The Deployment of the Kustomize example, as a chart that uses the applyd library chart
version: 1.0.0
dependencies:
  - name: applyd
    version: 0.1.0
    repository: file://../../helm
