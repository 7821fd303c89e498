# Asks every five minutes which filters are due. Their own schedules are in the ConfigMap.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: bloomswap
  labels:
    app.kubernetes.io/name: bloomswap
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 240
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 0  # the next run is the retry
      # A pod that cannot start would otherwise hold off every later run. Keep this above the time
      # that all the filters take together.
      activeDeadlineSeconds: 14400
      template:
        metadata:
          labels:
            app.kubernetes.io/name: bloomswap
            app.kubernetes.io/component: cron
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: bloomswap
              image: registry.example.com/bloomswap:0.1.0  # yours, built from the Dockerfile
              args: [--json, run]
              envFrom:
                - secretRef: {name: bloomswap}
              volumeMounts:
                - {name: config, mountPath: /etc/bloomswap, readOnly: true}
              resources:  # see "Memory" in docs/deployment.md
                requests: {cpu: 500m, memory: 1Gi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: config
              configMap: {name: bloomswap}
