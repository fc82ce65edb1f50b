document: ../downloads/alertmanager.yaml
