- vars: {site: "http://127.0.0.1:8080"}
  block:
    - {name: file, get_url: {url: "{{ site }}/file", dest: "{{ folder }}/file", mode: "0600"}}
    - {name: by a list of sums, get_url: {url: "{{ site }}/file", dest: "{{ folder }}/summed", checksum: "sha256:{{ site }}/sums"}}
    - {name: wrong sum, get_url: {url: "{{ site }}/file", dest: "{{ folder }}/wrong", checksum: "md5:00000000000000000000000000000000"}, ignore_errors: true}
    - {name: into a folder, get_url: {url: "{{ site }}/moved", dest: "{{ folder }}"}}
    - {name: password, get_url: {url: "{{ site }}/private", dest: "{{ folder }}/private", url_username: u, url_password: pass}}
    - {name: missing, get_url: {url: "{{ site }}/none", dest: "{{ folder }}/none"}, ignore_errors: true, register: missing}
    - {name: json, uri: {url: "{{ site }}/echo", method: POST, body: {a: [1, é]}, body_format: json, status_code: 201}, register: posted}
    - {name: form, uri: {url: "{{ site }}/echo", method: PUT, body: {a: b c}, body_format: form-urlencoded, status_code: [200, 201]}, register: form}
    - {name: saved, uri: {url: "{{ site }}/file", dest: "{{ folder }}/saved", status_code: [200, 304]}}
    - {name: redirect, uri: {url: "{{ site }}/moved", return_content: true}, register: moved}
    - {name: refused, uri: {url: "http://127.0.0.1:8081/"}, ignore_errors: true, register: refused}
    - {name: list, shell: "cd {{ folder }}; grep '' *; stat -c '%a %n' *", register: listed}
    - name: show
      debug:
        msg: "= {{ [missing.status_code, posted.json, form.json, moved.content, moved.redirected, moved.url, refused.status, listed.stdout] }}"
