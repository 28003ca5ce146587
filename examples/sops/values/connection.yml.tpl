[[- $database := ds "stores/database.yml" -]]
secrets:
  DATABASE_URL: postgres://[[ $database.user ]]:[[ urlquery $database.password ]]@postgres.data/shop
