/* The least that a program can cost: what the gate is measured against. */
int main(void)
{
	return 0;
}
