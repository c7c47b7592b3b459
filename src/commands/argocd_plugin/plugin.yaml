apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: webhook-init
spec:
  generate:
    command: [bash, ${SCRIPT}, ${IMAGE}]
  parameters:
    static:
      - {name: releaseName, title: "The Helm release's name (the Application's)"}
      - {name: valueFiles, title: Files of values for the chart, collectionType: array}
      - {name: values, title: "Values for the chart, as YAML"}
      - {name: convertFlags, title: "Flags for convert, as in --self-signed=NAME", collectionType: array}
      - {name: convertValues, title: "Values for webhook-init's Jobs, as YAML"}
