---
# Renders one spec. merge.py writes the playbooks that import this one and set the `render_*` variables.
- name: Render {{ render_name }}
  hosts: "{{ render_group }}"
  gather_facts: false
  vars_files:
    - "{{ render_work }}/vars.yml"
    - "{{ render_work }}/specs/{{ render_name }}.yml"
  tasks:
    - name: Make the folders
      ansible.builtin.command:
        argv: "{{ ['mkdir', '-p', '--'] + ansible_play_hosts }}"
        chdir: "{{ render_out }}/{{ render_name }}"
      run_once: true
      when: not render_direct | bool

    - name: Render the files
      ansible.builtin.template:
        src: "{{ item.value }}"
        dest: "{{ render_out }}/{{ render_name }}/{{ inventory_hostname }}/{{ item.key }}"
        mode: "0600"
      loop: "{{ render_templates | dict2items }}"
      ignore_errors: true # a failed host would be dropped from later specs; render.sh counts these
