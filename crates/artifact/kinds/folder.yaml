name: folder
description: Any files. It is the kind of whatever no other recognizes
