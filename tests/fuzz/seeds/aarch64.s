.arch armv8.5-a+sve+dotprod
mov x8, #139; svc #0
cbz x0, f; tbz x0, #1, f; ldr x0, 1f; ldr x0, [x1], #-8; uxtl v0.8h, v1.8b
ldaddal x0, x1, [x2]; swpb w0, w1, [x2]; casal x0, x1, [x2]; casp x0, x1, x2, x3, [x4]; ldapr x0, [x1]
retaa; udf #1; sdot v0.4s, v1.16b, v2.16b
ld1w {z0.s}, p0/z, [x0, x1, lsl #2]; whilelo p0.s, x0, x1; cntw x0; ptrue p0.s
1:
