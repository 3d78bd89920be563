team: the shop
