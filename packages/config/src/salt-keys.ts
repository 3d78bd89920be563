// Options that Salt has and Muster does not read. A star stands for a family of them.

/** These tune parts of Salt that Muster does not have, or ask for what it always does. */
export const WITHOUT_EFFECT = `
  *_niceness acceptance_wait_time_max allow_minion_key_revoke always_verify_signature auth.pam.python auth_mode auth_retries
  auth_safemode auth_tries cache_sreqs client_acl_verify cmd_safe con_cache cython_enable detect_remote_minions
  disable_aes_with_tls drop_messages_signature_fail dummy_pub enable_gpu_grains enable_lspci enable_zip_modules
  encryption_algorithm event_match_type features grains_cache grains_cache_expiration ipc_mode ipc_write_buffer
  job_cache_store_endtime key_cache key_logfile keysize local log_datefmt log_datefmt_logfile log_fmt_*
  maintenance_interval master_alive_interval master_async_mworker master_mworker_max_inflight master_pubkey_signature
  master_sign_key_name master_sign_pubkey master_tries master_uri_format master_use_pubkey_signature max_open_files
  memcache_* minimum_auth_version minion_data_cache_events minion_jid_queue_hwm minion_sign_messages
  modules_max_memory multifunc_ordered multiprocessing optimization_order ping_interval ping_on_rotate pub_hwm pub_ret
  pub_server_write_queue_size publish_drain_timeout publish_session publish_signing_algorithm publish_timeout
  random_reauth_delay random_startup_delay recon_default recon_max recon_randomize remote_minions_port
  request_channel_timeout request_channel_tries request_server_* require_minion_sign_messages resolve_dns_fallback
  restart_on_error retry_dns retry_dns_count return_retry_* rotate_aes_key salt_cp_chunk_size serial
  sign_pub_messages signing_algorithm signing_key_pass sock_pool_size tcp_* unique_jid verify_env worker_pools
  worker_pools_enabled worker_threads zmq_* beacons_before_connect reactor_* scheduler_before_connect
  git*_global_lock git*_provider git*_pubkey`;

/** These ask for features that Muster lacks. */
export const UNSUPPORTED = `
  *_dirs *_update_interval add_proxymodule_to_opts archive_jobs auth_events_* auth.*
  autosign_grains_dir autosign_timeout bootstrap_delay cache cache_jobs
  client_acl cluster_* color_theme disable_returners disabled_requisites
  discovery django_auth_* eauth_* enable_legacy_startup_events enable_ssh_minions enforce_mine_cache engines
  event_return* ext_job_cache extension_modules
  file_buffer_size file_recv file_recv_max_size fileserver_* git*_passphrase git*_refspecs
  gpg_* grains_deep_merge grains_refresh_pre_exec hgfs_* http_* id_function jinja_* job_cache
  keep_acl_in_token key_pass keys.cache_driver log_granular_levels log_rotate_* master_failback
  master_failback_interval master_job_cache master_roots master_shuffle master_stats master_stats_event_iter
  master_tops master_tops_first metrics min_extra_mods mine_* minion_blackout_whitelist minion_data_cache
  minion_memory_* minion_restart_command minionfs_* on_demand_ext_pillar open_mode order_masters pass_*
  password peer peer_run pillar.cache_driver pillar_cache* pillar_mask_output
  pillar_safe_render_error pillar_version preserve_minion_cache providers proxy_* publisher_acl
  range_server regen_thin resource_pillar_key rest_timeout rest_wsgi netapi_allow_raw_shell return roster* runner_returns saltpip_*
  search snapper_* sqlite_queue_dir ssh_* start_event_grains
  state_aggregate state_compress_ids state_max_parallel sudo_acl svnfs_* syndic_* thin_* thorium* token_dir token_expire_user_override
  tracing update_restart_services update_url use_os_truststore use_superseded username winrepo_* yaml_utf8`;
