/* Code and weights lie in flash, and all else in RAM. The link gives both addresses. */
ENTRY(reset)

SECTIONS {
  .text flash : { KEEP(*(.start)) *(.text*) }
  .rodata : { *(.rodata* .srodata*) }
  dataImage = ALIGN(64);
  .data ram : AT(dataImage) { dataStart = .; *(.data* .sdata*) dataEnd = .; }
  .bss (NOLOAD) : { *(.bss* .sbss*) bssEnd = .; }
  .stack (NOLOAD) : { . = ALIGN(16) + 16K; stackTop = .; }
  /DISCARD/ : { *(.ARM.exidx* .eh_frame*) }
}
