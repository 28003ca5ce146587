[[- $site := ds "stores/site.yml" -]]
replicaCount: [[ len $site.zones ]]
config:
  PUBLIC_URL: https://api.[[ $site.domain ]]
  VERSION: [[ (ds "values/base.yml").image.tag | quote ]]
