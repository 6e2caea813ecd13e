- name: Prepare a compute node
  hosts: all
  become: true
  gather_facts: false
  tasks:
  - name: Note the step
    ansible.builtin.lineinfile:
      path: /etc/workshop/steps
      line: ansible {{ deployment }}
