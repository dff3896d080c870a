/* A frame as bcc's Python tools and its libbpf-tools print it:
 *
 *     [ADDRESS] NAME[+0xOFFSET] [[MODULE]]
 *     [#N] ADDRESS [NAME+0xOFFSET] [(MODULE+0xOFFSET)]
 *     N [<ADDRESS>] [NAME+0xOFFSET] [[MODULE] | FILE:LINE]
 */
#pragma once

#include "decoder/formats/common/builder.h"

/* `text` has no blanks around it. */
PrintedFrame bcc_frame(Text text);
