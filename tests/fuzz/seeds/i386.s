pop %eax; mov $119, %eax; int $0x80
ljmp $8, $16; pusha; setne %al; rep stosl; fldt (%eax)
