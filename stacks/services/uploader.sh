#!/bin/sh
echo "taking uploads on $HTTP_ADDR"
exec sleep infinity
