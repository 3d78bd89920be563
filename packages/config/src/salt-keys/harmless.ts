// Salt's options that may be ignored, because that cannot change what a job does, what is kept, or who may do what.
// Each is named in full, so that no new option of Salt's can pass for harmless without someone having looked at it.
import type { Role } from '../settings.ts';

export interface HarmlessKeys {
  /** Completes "it ...". */
  readonly reason: string;
  /** Both, if absent. */
  readonly role?: Role;
  /** Separated by white space. */
  readonly keys: string;
}

export const HARMLESS: readonly HarmlessKeys[] = [
  {
    reason: "tunes Salt's processes, queues or loader",
    keys: `batch_manager_loop_interval cython_enable enable_zip_modules event_match_type event_publisher_niceness
      event_return_niceness
      file_buffer_size fileserver_interval fileserver_limit_traversal fileserver_update_niceness ipc_mode ipc_so_backlog
      ipc_so_rcvbuf ipc_so_sndbuf ipc_write_buffer maintenance_interval maintenance_niceness master_async_mworker
      master_mworker_max_inflight max_open_files minion_jid_queue_hwm modules_max_memory multiprocessing mworker_niceness
      mworker_queue_niceness optimization_order pub_hwm pub_server_niceness pub_server_write_queue_size
      publish_drain_timeout publish_timeout reactor_niceness reactor_refresh_interval reactor_worker_hwm
      reactor_worker_threads req_server_niceness rest_timeout restart_on_error roots_update_interval
      run_schedule_jobs_in_background salt_cp_chunk_size serial sock_pool_size use_yamlloader_old virtual_timer
      worker_pools worker_pools_enabled worker_threads yaml_utf8`,
  },
  {
    reason: 'tunes how Salt connects, waits or tries again',
    keys: `acceptance_wait_time_max auth_retries auth_safemode auth_tries detect_remote_minions master_alive_interval
      master_failback master_failback_interval master_shuffle master_tries master_uri_format ping_interval ping_on_rotate
      random_reauth_delay random_startup_delay recon_default recon_max recon_randomize remote_minions_port
      request_channel_timeout request_channel_tries resolve_dns_fallback retry_dns retry_dns_count return_retry_timer
      return_retry_timer_max return_retry_tries tcp_authentication_retries tcp_keepalive tcp_keepalive_cnt
      tcp_keepalive_idle tcp_keepalive_intvl tcp_master_pub_port tcp_master_publish_pull tcp_master_pull_port
      tcp_master_workers tcp_pub_port tcp_pull_port tcp_reconnect_backoff zmq_backlog zmq_filtering zmq_heartbeat_ivl
      zmq_heartbeat_timeout zmq_monitor`,
  },
  {
    reason: "tunes a cache of Salt's, in place of which Muster has the current value",
    keys: `cache_sreqs con_cache fileserver_list_cache_time gpg_cache gpg_cache_backend gpg_cache_ttl grains_cache
      grains_cache_expiration key_cache memcache_debug memcache_expire_seconds memcache_full_cleanup memcache_max_items
      pillar.cache_driver pillar_cache pillar_cache_backend pillar_cache_ttl`,
  },
  {
    reason: "tunes Salt's encryption, while Muster seals each message for one minion and authenticates it",
    keys: `always_verify_signature auth_mode disable_aes_with_tls encryption_algorithm keysize master_pubkey_signature
      master_sign_key_name master_use_pubkey_signature minimum_auth_version minion_sign_messages publish_session
      publish_signing_algorithm request_server_aes_session request_server_ttl rotate_aes_key signing_algorithm signing_key_pass`,
  },
  {
    reason: 'switches something that Muster always does',
    keys: `auth.enable_expanded_auth_matching beacons_before_connect fileserver_verify_config git_pillar_verify_config
      gpg_decrypt_must_succeed scheduler_before_connect unique_jid use_os_truststore verify_env`,
  },
  {
    reason: 'says how Salt runs git or PAM',
    keys: `auth.pam.python git_pillar_depth git_pillar_global_lock git_pillar_provider git_pillar_pubkey gitfs_depth
      gitfs_global_lock gitfs_provider gitfs_pubkey`,
  },
  {
    reason: "shapes Salt's logs, output or reports on itself",
    keys: `auth_events_autosign_grains auth_events_pend_autosign_grains color_theme enable_legacy_startup_events
      key_logfile log_datefmt log_datefmt_console log_datefmt_logfile log_fmt_console log_fmt_jid log_fmt_logfile
      log_fmt_minion_id log_granular_levels log_rotate_backup_count log_rotate_max_bytes master_stats
      master_stats_event_iter metrics minion_data_cache_events outputter_dirs pillar_mask_output pillar_safe_render_error
      state_compress_ids strip_colors tracing`,
  },
  {
    reason: 'matters only together with a setting that is refused',
    keys: `autosign_timeout azurefs_update_interval client_acl_verify cluster_auto_replace_voters cluster_demote_cooldown
      cluster_election_max cluster_election_min cluster_encryption_algorithm cluster_isolated_filesystem
      cluster_join_timeout cluster_key_pass cluster_max_log_size cluster_max_voters cluster_min_voters cluster_pki_dir
      cluster_pool_port cluster_pub_fingerprint cluster_secret cluster_voter_health_check_interval cluster_voter_timeout
      django_auth_path django_auth_settings eauth_tokens.cluster_id enforce_mine_cache
      hgfs_base hgfs_branch_method hgfs_mountpoint hgfs_root
      hgfs_saltenv_blacklist hgfs_saltenv_whitelist hgfs_update_interval minion_blackout_whitelist
      minionfs_blacklist minionfs_env minionfs_mountpoint minionfs_update_interval minionfs_whitelist pass_to_ext_pillars
      s3fs_update_interval snapper_states_config svnfs_branches svnfs_mountpoint svnfs_root
      svnfs_saltenv_blacklist svnfs_saltenv_whitelist svnfs_tags svnfs_trunk svnfs_update_interval syndic_dir
      syndic_event_forward_timeout syndic_failover syndic_finger syndic_forward_all_events syndic_jid_forward_cache_hwm
      syndic_log_file syndic_master_port syndic_mode syndic_pidfile syndic_retries syndic_user syndic_wait
      thorium_interval thorium_recompile thorium_roots thorium_top thoriumenv`,
  },
  {
    reason: 'belongs to salt-ssh, salt-cloud, salt-proxy or salt-pip, which Muster does not have',
    keys: `add_proxymodule_to_opts bootstrap_delay min_extra_mods netapi_allow_raw_shell proxy_always_alive
      proxy_deep_merge_pillar_in_opts proxy_keep_alive proxy_keep_alive_interval proxy_merge_grains_in_module
      proxy_merge_pillar_in_opts proxy_merge_pillar_in_opts_strategy proxy_mines_pillar regen_thin roster roster_defaults
      roster_file rosters saltpip_allow_find_links saltpip_disable_pip_version_check saltpip_no_deps saltpip_no_index
      saltpip_use_pythonpath ssh_config_file ssh_identities_only ssh_keepalive ssh_keepalive_count_max
      ssh_keepalive_interval ssh_list_nodegroups ssh_log_file ssh_merge_pillar ssh_minion_opts ssh_passwd ssh_port ssh_priv
      ssh_priv_passwd ssh_run_pre_flight ssh_scan_ports ssh_scan_timeout ssh_sudo ssh_sudo_user ssh_timeout
      ssh_use_home_key ssh_user thin_exclude_saltexts thin_extra_mods thin_saltext_allowlist thin_saltext_blocklist`,
  },
  {
    reason: 'belongs to a function, renderer or kind of target that fails by name when it is used',
    keys: `allow_minion_key_revoke ca_bundle_url features minion_restart_command on_demand_ext_pillar pass_dir
      pass_gnupghome pass_strict_fetch pass_variable_prefix queue_dirs range_server resource_pillar_key sqlite_queue_dir
      update_restart_services update_url winrepo_branch winrepo_cache_expire_max winrepo_cache_expire_min
      winrepo_cachefile winrepo_depth winrepo_dir winrepo_dir_ng winrepo_fallback winrepo_insecure_auth
      winrepo_installer_cache_expire winrepo_passphrase winrepo_password winrepo_privkey winrepo_provider winrepo_proxy
      winrepo_pubkey winrepo_refspecs winrepo_remotes winrepo_remotes_ng winrepo_source_dir winrepo_ssl_verify
      winrepo_user`,
  },
  {
    reason: 'is set by Salt itself, or read by nothing in it',
    keys: 'cluster_mode cmd_safe conf_file config_dir local master_roots password pillar_version search token_dir username',
  },
  { reason: 'has no use on a master', role: 'master', keys: 'enable_gpu_grains file_client' },
  {
    reason: 'has no use on a minion',
    role: 'minion',
    keys: `auto_accept file_recv file_recv_max_size interface loop_interval max_event_size permissive_pki_access publisher_acl
      publisher_acl_blacklist sign_pub_messages`,
  },
];

/** The same for the keys of `rest_cherrypy` and `rest_tornado`. */
export const HARMLESS_API_KEYS = `backlog collect_stats debug expire_responses log_error_file num_processes queue_size
  socket_queue_size stats_disable_auth thread_pool`;
