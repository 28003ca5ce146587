- hosts: web
  gather_facts: false
  check_mode: false
  tasks:
    - name: a web server
      copy: {dest: "{{ item.key }}", content: "{{ item.value }}", mode: "0755"}
      with_dict:
        /usr/local/bin/serve: |
          #!/bin/sh
          read -r method path _; length=0
          while read -r name value && [ ${{ '{#' }}name} -gt 1 ]; do
            value=${value%?}
            case $name in [Cc]ontent-[Ll]ength:) length=$value ;; [Cc]ontent-[Tt]ype:) type=$value ;; [Aa]uthorization:) login=$value ;; [Ii]f-[Mm]odified-*) since=1 ;; esac
          done
          reply() { printf 'HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %s\r\n%b\r\n%s' "$1" "$(printf %s "$2" | wc -c)" "$3" "$2"; }
          case $path in
            /file) if [ -n "$since" ]; then reply '304 Not Modified'; else reply '200 OK' content; fi ;;
            /sums) reply '200 OK' "$(printf content | sha256sum | cut -c1-64)  file" ;;
            /moved) reply '302 Found' '' 'Location: /named\r\n' ;;
            /named) reply '200 OK' named 'Content-Disposition: attachment; filename="given.txt"\r\n' ;;
            /private) if [ "$login" = 'Basic dTpwYXNz' ]; then reply '200 OK' private; else reply '401 Unauthorized' '' 'WWW-Authenticate: Basic realm="x"\r\n'; fi ;;
            /echo) reply '201 Created' "{\"method\": \"$method\", \"type\": \"$type\", \"body\": \"$(head -c "$length" | base64 -w0)\"}" 'Content-Type: application/json\r\n' ;;
            *) reply '404 Not Found' missing ;;
          esac
        /etc/systemd/system/serve.socket: "[Socket]\nListenStream=127.0.0.1:8080\nAccept=yes\n"
        /etc/systemd/system/serve@.service: "[Service]\nExecStart=-/usr/local/bin/serve\nStandardInput=socket\n"
      loop_control: {label: "{{ item.key }}"}
    - {name: start it, systemd: {name: serve.socket, state: started, daemon_reload: true}}
    - {name: open port, wait_for: {port: 8080, timeout: 10}}
    - {name: closed port, wait_for: {port: 8081, state: stopped, timeout: 10}}
    - {name: folders, file: {path: "/srv/{{ item }}", state: directory}, loop: [plain, curl]}
    - {name: without curl, include_tasks: downloads/requests.yml, vars: {folder: /srv/plain}}
    - {name: curl, apt: {name: curl, install_recommends: false}}
    - {name: with curl, include_tasks: downloads/requests.yml, vars: {folder: /srv/curl}}
