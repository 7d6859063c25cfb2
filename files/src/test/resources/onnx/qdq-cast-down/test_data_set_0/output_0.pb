
ByJcOVPøHTÐwÌäÅ