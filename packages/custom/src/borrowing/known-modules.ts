// Where Salt's modules of every kind are to be had. Each goes by its name up to the first underscore, so that `boto`
// stands for `boto_ec2` and the rest.

const IN_3008 = `acl alias aliases alternatives ansible apache apf appx archive artifactory assistive asymmetric at auditpol auth
  autoruns baredoc batch bcache beacon beacons bgp blockdev bridge cache cassandra celery certutil chef chocolatey
  chronos chroot cloud cluster cmd config cp cron cryptdev data debconf defaults desktop devinfo devmap dig disk dism
  dnsutil doc dsc env environ error etcd ethtool event extfs extra file fileserver firewall firewalld fmadm git gpg
  grains group hashutil highstate host hosts http idem incron ini iosconfig ip ipset iptables iwtools jinja jobs json
  junos kernelpkg key keyboard keychain kmod lgpo license linux local locale locate log logrotate loop lowpkg lvm
  macdefaults macpackage makeconf mako manage match mine minion module mount msgpack multi mysql nacl napalm net
  netacl netaddress netconfig netntp netsnmp netusers network nfs3 nftables nodegroups npm ntp nxos oracle osquery out
  pam partition pgjsonb pillar pip pkg pkgbuild pkgng pkgrepo pkgutil pki postgres power powercfg probes process proxy
  ps psget publish puppet py pyeapi pyenv pyobjects queue quota rabbitmq raid random rawfile rbac rdp reactor reclass
  reg resource rest restartcheck ret route rsync salt saltcheck saltcloud saltutil schedule scp scsi sdb seed selinux
  service shadow shortcut slack slsutil smbios snapper snmp softwareupdate sql sqlite3 ssh stack state stateconf
  status supervisord survey sys sysctl sysfs syslog system task temp test textfsm timezone tls toml udev uptime user
  users vagrant virtualenv vsphere webutil win winrepo wua wusa x509 xattr xfs xml yaml yamlex zk zoneadm zonecfg`;

const ONLY_IN_3006 = `acme apcups appoptics apt aptly asam augeas aws azurearm azureblob bamboohr bigip bluetooth boto boto3 bower btrfs
  buildout cabal capirca carbon ceph chassis cheetah cimc ciscoconfparse cisconso cobbler composer confidant consul
  container couchbase couchdb cpan csf csv cyg daemontools datadog ddns dellchassis digicert django dnsmasq docker
  dockercompose drac dracr drbd dson dvs ec2 eix elasticsearch eselect esxcluster esxdatacenter esxi esxvm f5 foreman
  freebsd freezer gcp gem genesis genshi gentoolkit github glance glanceng glassfish glusterfs gnome gnomedesktop
  google grafana grafana4 grub guestfs hadoop haproxy heat helm hg hiera hjson hue icinga2 ifttt ilo imgadm influxdb
  influxdb08 infoblox inspector introspect ipmi jail jboss7 jenkins jira json5 k8s kafka kapacitor kerberos keyring
  keystone keystoneng keystore kubeadm kubernetes launchd layman ldap ldap3 libcloud librato libvirt logadm lvs lxc
  lxd makostack mandrill marathon mattermost mdata memcache memcached modjk mongo mongodb monit moosefs mssql msteams
  munin nagios namecheap netbox netmiko netscaler neutron neutronng nexus nfs nginx nictagadm nix nova nspawn odbc
  omapi openscap openstack openvswitch opsgenie pagerduty panos parallels pass pbm pcs pdbedit pecl peeringdb pepa pf
  portage ports postfix poudriere powerpath purefa purefb pushbullet pushover pydsl pyrax qemu rallydev rbenv
  rebootmgr redis restconf rethinkdb riak runit rvm s3 s6 saltclass sensehat sensors sentry serverdensity servicenow
  smartos sms smtp solr solrcloud spacewalk splunk sqlcipher statuspage svn swarm swift sysbench sysrc telegram
  telemetry testinfra thin tism tomcat trafficserver transactional travisci tuned twilio uwsgi varnish varstack vault
  vbox vboxmanage vcenter venafi victorops virt virtkey vistara vmadm vmctl vmware wempy wordpress xmpp zabbix zenoss
  zfs znc zone zookeeper zpool`;

/** Those that the extension of the same name has, as `saltext-acme` has `acme`. */
const OWN_EXTENSION = `acme apache apcups azurerm boto3 btrfs cassandra ceph consul elasticsearch freezer github haproxy helm incus
  mattermost mongodb mysql namecheap openscap pagerduty prometheus pushover rebootmgr redis servicenow splunk telegram
  vault virt zabbix`;

const OTHER_EXTENSIONS = {
  dockermod: 'container docker dockercompose',
  freebsd: 'freebsd jail ports sysrc',
  gentoo: 'eix eselect gentoolkit makeconf portage',
  grafana: 'grafana grafana4',
  influxdb: 'influxdb influxdb08',
  kubernetes: 'kubeadm kubernetes',
  ldap: 'ldap ldap3',
  'transactional-update': 'transactional',
  vmware: 'dvs nsxt vcenter vmc vmware',
  zfs: 'zfs zpool',
  zookeeper: 'zk zookeeper',
};

export interface Whereabouts {
  /** The last release that comes with it. */
  readonly release: '3006' | '3008' | undefined;
  readonly extension: string | undefined;
}

export function whereaboutsOf(name: string): Whereabouts {
  const family = name.replace(/[._].*/s, '');
  const isIn = (list: string): boolean => list.split(/\s+/).includes(family);
  const extension = isIn(OWN_EXTENSION) ? family : Object.entries(OTHER_EXTENSIONS).find(([, list]) => isIn(list))?.[0];
  return {
    release: isIn(IN_3008) ? '3008' : isIn(ONLY_IN_3006) ? '3006' : undefined,
    extension: extension && `saltext-${extension}`,
  };
}
