apiVersion: v2
name: applyd
description: Templates that add applyd to an operator's pod as a native sidecar
type: library
version: 0.1.0
appVersion: 0.1.0
