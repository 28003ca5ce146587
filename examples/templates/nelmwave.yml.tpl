[[- $stage := getenv "STAGE" "dev" -]]
[[- defineDatasource "teams" "teams.yml" -]]
Chart: { name: ../charts/app }
Release:
  labels: { stage: [[ $stage | quote ]] }
  values: [values/common.yml.tpl]

releases:
[[- range $team, $apps := ds "teams" ]]
[[- range $apps ]]
  [[ . ]]@[[ $team ]]-[[ $stage ]]@specwave-demo:
    labels: { team: [[ $team ]] }
[[- end ]]
[[- end ]]
