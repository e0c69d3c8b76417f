display_information:
  name: dagbot
  description: Start Airflow pipelines and follow them, without leaving Slack.
  background_color: "#0b4f6c"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: dagbot
    always_online: true
  slash_commands:
    - command: /trigger
      description: Start an Airflow pipeline
      usage_hint: "[DAG] [name=value …] | help"
      should_escape: false
    - command: /dag-status
      description: Is it done, and why not?
      usage_hint: "[DAG | failed | running | mine | tag:x | help]"
      should_escape: false
    - command: /dag-watch
      description: Get alerts here when pipelines fail
      usage_hint: "[DAG | pattern | tag:x | owner:x | help]"
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - chat:write.public
      - im:write
      # Who is asking: name, time zone, guest or member, groups.
      - users:read
      - usergroups:read
      # Whether a channel is shared with another organisation.
      - channels:read
      - groups:read
      - im:read
      - mpim:read
      # Optional: pictures of a run's graph.
      - files:write
      # Optional: after a crash, find a half-sent message instead of posting it twice.
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      # Optional: answers to @dagbot.
      - app_mentions:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      # Optional: answers to @dagbot, and to a direct message.
      - app_mention
      - message.im
      # Optional: follows a private channel that gets a new ID when it is shared with another organisation.
      - channel_id_changed
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
