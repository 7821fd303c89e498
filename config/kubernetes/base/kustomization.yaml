# What both variants share. Apply ../cronjob or ../daemon, and make the Secret yourself:
#   kubectl create secret generic bloomswap --from-env-file=bloomswap.env
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cronjob.yaml
  - deployment.yaml
images:
  - name: bloomswap
    newName: bloomswap  # where you pushed the image of the Dockerfile
    newTag: 0.3.0
# The ConfigMap's name ends in a hash of the file, so a change to it restarts the Deployment.
configMapGenerator:
  - name: bloomswap
    files: [bloomswap.yaml]
    options:
      labels: {app.kubernetes.io/name: bloomswap}
