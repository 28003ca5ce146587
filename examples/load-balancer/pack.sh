#!/bin/sh
# Stands in for CI: packs app/ as builds/hello-VERSION.tar.gz. Usage: ./pack.sh VERSION
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp -R app "$work/hello"
echo "$1" >"$work/hello/VERSION"
mkdir -p builds
tar -czf "builds/hello-$1.tar.gz" -C "$work" hello
