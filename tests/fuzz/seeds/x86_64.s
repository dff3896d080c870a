mov $15, %rax; syscall
push %rbp; mov %rsp, %rbp; cmovne %rax, %rbx; movslq %eax, %rax; call *%rax; jne f; leave
rep movsb; lock incl %fs:8; movabs $0x100000000, %rax; shll %cl, (%rax); in (%dx), %al; sysretq
fsubp; fildl (%rax); cmpltps %xmm0, %xmm1; pclmullqhqdq %xmm0, %xmm1
vpcmpltd %zmm0, %zmm1, %k1; vaddps (%rax){1to16}, %zmm0, %zmm1{%k1}{z}; vaddps {rz-sae}, %zmm0, %zmm1, %zmm2
vcvtpd2psy (%rax), %xmm0; .byte 0x62, 0xf7, 0x7c, 0x48, 0xfe, 0xc0, 0
