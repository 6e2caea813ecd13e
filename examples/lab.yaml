# Machines that you own. Put in their names, as you would give them to ssh.
name: lab
provider: hosts
controller: {host: admin@head}
nodeSets:
  - {id: gpu, hosts: ["admin@node[1-3]"]}
