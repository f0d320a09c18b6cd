# Servers on a PostgreSQL database of your own. docs/deploy.md says how to fill secrets/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml]
images:
  - {name: nadir, newName: your-registry/nadir, newTag: 0.1.0}
secretGenerator:
  - name: nadir-access
    files: [secrets/tokens, secrets/tls.crt, secrets/tls.key]
  - name: nadir-database
    envs: [secrets/database.env]
