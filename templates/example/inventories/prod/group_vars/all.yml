log_level: info
