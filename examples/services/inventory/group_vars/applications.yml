versions: { auth: 2.3.0, uploader: 1.4.2 }
log_level: info
upload_types: [image/png, video/mp4]
