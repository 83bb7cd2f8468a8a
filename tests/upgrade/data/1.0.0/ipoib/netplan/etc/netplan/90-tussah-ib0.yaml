# Written by tussah (format 1). Remove this line to keep the installer from replacing the file.
network:
  version: 2
  ethernets:
    "ib0":
      addresses: [10.8.2.17/16]
      infiniband-mode: connected
      mtu: 65520
