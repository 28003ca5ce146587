greeting: good day
