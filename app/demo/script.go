package demo

import "github.com/refract/refract/internal/social"

var cast = []social.Profile{
	{Handle: Person, DisplayName: "Ana Sousa", Bio: "Backend engineer in Lisbon. Cycles to work, badly."},
	{Handle: MerchantOwner, DisplayName: "林美 Mei", Bio: "在杭州开茶馆。Runs the Longjing Tea House."},
	{Handle: "ben", DisplayName: "Ben Okafor", Bio: "Databases by day, sourdough by night."},
	{Handle: "wei", DisplayName: "张伟", Bio: "数据库内核开发，周末爬山。"},
	{Handle: "omar", DisplayName: "Omar Haddad", Bio: "Street photographer."},
	{Handle: "yuki", DisplayName: "ゆき Yuki", Bio: "Runner, reader, reluctant early riser."},
	{Handle: "lena", DisplayName: "Léna Moreau", Bio: "Friends only.", IsPrivate: true},
	{Handle: "fang", DisplayName: "王芳", Bio: "物理老师，喜欢做饭。"},
}

var script = []struct {
	author, text string
	picture      *landscape
}{
	{"ana", "First day with the new feed service. Nothing is on fire yet. #backend", nil},
	{"wei", "数据库设计的第一课：先想清楚谁说了算。#数据库", nil},
	{"ben", "An index is a promise about the questions that you will ask. #databases", nil},
	{"mei", "今年的明前龙井到了，欢迎来店里尝尝。#茶", teaHills},
	{"omar", "Tram 28 in the rain, seven in the morning. #photography", nil},
	{"fang", "今天讲热力学第二定律，学生问房间为什么总是自己变乱。#物理", nil},
	{"yuki", "Ten kilometres before sunrise. The café was still closed. #running", nil},
	{"lena", "Quiet weekend: a novel, a thunderstorm and too much coffee.", nil},
	{"ben", "@ana have you tried the outbox pattern? It cured my dual writes. #backend", nil},
	{"ana", "@ben yes, and now I sleep through Kafka restarts. #backend", nil},
	{"wei", "周末爬了北高峰，山顶的风比数据库告警温柔多了。#徒步", summit},
	{"mei", "Tea tasting on Saturday at three. English and 中文 both welcome. #tea", nil},
	{"ben", "Sourdough attempt 14: finally, a crumb worth showing. #baking", nil},
	{"fang", "红烧肉的秘诀是小火慢炖，和做实验一样急不得。#做饭", nil},
	{"omar", "The best camera is the one with a charged battery. #photography", nil},
	{"yuki", "週末は本を読んで、少しだけ走りました。#running", nil},
	{"ana", "Reading about database isolation levels again. Each time I understand one more. #databases", nil},
	{"wei", "分库分表之前，先问问自己是不是少建了一个索引。#数据库", nil},
	{"lena", "Found a bakery that opens at five. Telling only you.", nil},
	{"mei", "谢谢@wei帮忙修好了收银系统，下次来喝茶免单。", nil},
	{"omar", "Golden hour on the river. @ana this is your commute. #photography", sunset},
	{"ben", "A cache is a database that is allowed to lie for a while. #databases", nil},
	{"fang", "学生做的单摆实验，误差只有百分之一，很骄傲。#物理", nil},
	{"yuki", "Signed up for the Lisbon half marathon. @ana save me a custard tart. #running", nil},
	{"ana", "Moving the search index today. Wish me luck, and few reindexes. #backend", nil},
	{"wei", "缓存可以丢，投影可以重建，事实只能有一份。#架构", nil},
	{"mei", "下雨天，店里只有一位客人和一只猫。#茶", nil},
	{"ben", "Deleted 400 lines today. Best feature that I shipped all week. #backend", nil},
	{"omar", "Printing the year's photographs. Twelve are good, and that is a good year. #photography", nil},
	{"ana", "Shipped it. Time for coffee ☕", nil},
}
