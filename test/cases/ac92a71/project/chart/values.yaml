tag: "1"
greeting: hello
password: none
