# The shape of the Secret. Each key becomes a variable that the config can read as ${KEY}.
# Keep the real one out of version control:
#   kubectl create secret generic bloomswap --from-env-file=bloomswap.env
apiVersion: v1
kind: Secret
metadata:
  name: bloomswap
  labels:
    app.kubernetes.io/name: bloomswap
stringData:
  DATABASE_URL: postgresql://bloomswap:CHANGE-ME@postgres:5432/app
  REDIS_URL: redis://:CHANGE-ME@redis:6379/0
